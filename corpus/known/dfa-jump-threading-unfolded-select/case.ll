; RUN: opt -S -passes=dfa-jump-threading %s
define void @f(i1 %a, i1 %b) {
entry:
  br label %bb1

bb1:
  %v0 = phi i8 [ 1, %entry ], [ %v2, %bb3 ]
  switch i8 %v0, label %bb3 [
    i8 1, label %bb2
  ]

bb2:
  %v1 = select i1 %a, i8 0, i8 0
  br label %bb3

bb3:
  %v2 = phi i8 [ 0, %bb1 ], [ %v1, %bb2 ]
  br i1 %b, label %bb4, label %bb1

bb4:
  ret void
}
