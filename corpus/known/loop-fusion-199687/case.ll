; RUN: opt -S -passes=loop-fusion %s
define void @f(i1 %a, i1 %b, ptr %c) {
entry:
  br i1 %a, label %bb1, label %bb2

bb1:
  br i1 false, label %bb1, label %bb2

bb2:
  br i1 %b, label %bb3, label %bb4

bb3:
  store i32 0, ptr %c, align 32
  br i1 false, label %bb3, label %bb4

bb4:
  ret void
}
