; RUN: opt -S -passes=constraint-elimination %s
define <8 x i1> @f(<8 x i8> %a) {
entry:
  %v0 = icmp ult <8 x i8> %a, %a
  ret <8 x i1> %v0
}
