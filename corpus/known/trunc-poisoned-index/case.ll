; RUN: opt -S -passes=aggressive-instcombine %s
define i8 @f() {
entry:
  br label %bb1

bb1:
  %v0 = phi i16 [ 0, %entry ]
  %v1 = insertelement <2 x i16> <i16 5, i16 6>, i16 %v0, i16 0
  %v2 = extractelement <2 x i16> %v1, i16 %v0
  %v3 = trunc i16 %v2 to i8
  ret i8 %v3
}
