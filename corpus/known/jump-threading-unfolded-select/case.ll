; RUN: opt -S -passes=jump-threading %s
define void @f(i1 %a, i1 %b, i4 %c) {
entry:
  br i1 %a, label %bb1, label %bb2

bb1:
  %v0 = select i1 %b, i4 0, i4 %c
  br label %bb2

bb2:
  %v1 = phi i4 [ 0, %entry ], [ %v0, %bb1 ]
  %v2 = icmp eq i4 %v1, 0
  %v3 = select i1 %v2, i4 %c, i4 %v1
  ret void
}
