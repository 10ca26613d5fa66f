; RUN: opt -S -passes=vector-combine %s
define <4 x i16> @f(<2 x i32> %a) {
entry:
  %v0 = bitcast <2 x i32> %a to <4 x i16>
  %v1 = or disjoint <4 x i16> %v0, splat (i16 1)
  ret <4 x i16> %v1
}
