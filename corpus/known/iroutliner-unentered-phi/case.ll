; RUN: opt -S -passes=iroutliner -ir-outlining-no-cost %s
define i8 @f(i8 %a) {
entry:
  ret i8 %a

bb1:
  %v0 = phi i8 [ %v1, %bb1 ]
  %v1 = add i8 %v0, 1
  %v2 = icmp eq i8 %v1, %a
  br i1 %v2, label %bb2, label %bb1

bb2:
  ret i8 0
}

define i8 @f1(i8 %a) {
entry:
  ret i8 %a

bb1:
  %v0 = phi i8 [ %v1, %bb1 ]
  %v1 = add i8 %v0, 1
  %v2 = icmp eq i8 %v1, %a
  br i1 %v2, label %bb2, label %bb1

bb2:
  ret i8 0
}
