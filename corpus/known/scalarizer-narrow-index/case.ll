; RUN: opt -S -passes=scalarizer %s
define <3 x i1> @f(<3 x i1> %a, i1 %b) {
entry:
  %v0 = insertelement <3 x i1> %a, i1 %b, i1 %b
  ret <3 x i1> %v0
}
