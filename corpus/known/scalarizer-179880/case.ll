; RUN: opt -S -passes=scalarizer %s
define i16 @f(<2 x i16> %a) {
entry:
  %v0 = extractelement <2 x i16> %a, i16 -1
  ret i16 %v0
}
