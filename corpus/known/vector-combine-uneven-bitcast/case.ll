; RUN: opt -S -passes=vector-combine %s
define <3 x i8> @f(<4 x i6> %a) {
entry:
  %v0 = shufflevector <4 x i6> %a, <4 x i6> poison, <4 x i32> zeroinitializer
  %v1 = bitcast <4 x i6> %v0 to <3 x i8>
  ret <3 x i8> %v1
}
