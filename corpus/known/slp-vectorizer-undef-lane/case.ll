; RUN: opt -S -mtriple=x86_64--- -passes=slp-vectorizer %s
define <2 x i1> @f(i8 %a) {
entry:
  %v0 = icmp ne i8 %a, 0
  %v1 = icmp ne i8 %a, 0
  %v2 = insertelement <2 x i1> undef, i1 %v0, i8 1
  %v3 = insertelement <2 x i1> %v2, i1 %v1, i8 1
  ret <2 x i1> %v3
}
