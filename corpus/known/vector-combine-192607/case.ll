; RUN: opt -S -passes=vector-combine %s
define <2 x i8> @f(i8 %a) {
entry:
  %v0 = add i8 %a, %a
  %v1 = insertelement <2 x i8> zeroinitializer, i8 %v0, i8 0
  %v2 = add nuw <2 x i8> %v1, zeroinitializer
  ret <2 x i8> %v2
}
