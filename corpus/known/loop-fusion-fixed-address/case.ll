; RUN: opt -S -passes=loop-fusion %s
@g0_652 = global [52 x float] zeroinitializer

define void @f_652(float %a4, ptr noalias %p1) {
entry:
  br label %loop1

loop1:
  %v1 = phi i8 [ 0, %entry ], [ %v28, %loop1 ]
  %v17 = load float, ptr @g0_652, align 4
  store float %v17, ptr %p1, align 4
  %v28 = add i8 %v1, 1
  %v29 = icmp eq i8 %v28, 4
  br i1 %v29, label %loop7, label %loop1

loop7:
  %v32 = phi i8 [ %v51, %loop7 ], [ 0, %loop1 ]
  store float %a4, ptr @g0_652, align 4
  %v51 = add i8 %v32, 1
  %v52 = icmp eq i8 4, %v51
  br i1 %v52, label %exit9, label %loop7

exit9:
  ret void
}
