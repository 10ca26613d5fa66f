; RUN: opt -S -force-vector-interleave=2 -passes=loop-vectorize %s
define float @f(i8 %a, float %b, i1 %c, i8 %d) {
entry:
  br label %bb1

bb1:
  %v0 = phi i8 [ %a, %entry ], [ %v4, %bb3 ]
  %v1 = phi float [ %b, %entry ], [ %v3, %bb3 ]
  br i1 %c, label %bb2, label %bb3

bb2:
  %v2 = call float @llvm.minimum.f32(float %v1, float %b)
  br label %bb3

bb3:
  %v3 = phi float [ %v1, %bb1 ], [ %v2, %bb2 ]
  %v4 = add i8 %v0, -1
  %v5 = icmp eq i8 %d, %v4
  br i1 %v5, label %bb4, label %bb1

bb4:
  ret float %v3
}

declare float @llvm.minimum.f32(float, float)
