; RUN: opt -S -passes=iroutliner -ir-outlining-no-cost -opaque-pointers %s
define i8 @f(i8 %a) {
entry:
  br label %bb1

bb1:
  %v0 = phi i8 [ 0, %entry ], [ %v2, %bb1 ]
  %v1 = xor i8 %v0, %a
  %v2 = add i8 %v0, 1
  %v3 = icmp eq i8 %v2, 9
  br i1 %v3, label %bb2, label %bb1

bb2:
  ret i8 %v1

bb3:
  unreachable
}

define i8 @f1(i8 %a) {
entry:
  br label %bb1

bb1:
  %v0 = phi i8 [ 0, %entry ], [ %v2, %bb1 ]
  %v1 = xor i8 %v0, %a
  %v2 = sub i8 %v0, 1
  %v3 = icmp ule i8 %v2, 9
  br i1 %v3, label %bb2, label %bb1

bb2:
  ret i8 %v1

bb3:
  unreachable
}
