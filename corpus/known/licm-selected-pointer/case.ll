; RUN: opt -S -passes=licm %s
@g = global [16 x i8] zeroinitializer

define i8 @f(i1 %a, ptr dereferenceable(8) %b, i1 %c) {
entry:
  %v0 = select i1 %a, ptr @g, ptr %b
  br label %bb1

bb1:
  br i1 %c, label %bb3, label %bb2

bb2:
  ret i8 0

bb3:
  %v1 = load i8, ptr %v0, align 1
  br label %bb4

bb4:
  %v2 = phi i8 [ %v1, %bb3 ]
  br i1 %a, label %bb5, label %bb1

bb5:
  ret i8 %v2
}
