; RUN: opt -S -passes=vector-combine %s
define i16 @f(<2 x i16> %a) {
entry:
  %v0 = extractelement <2 x i16> %a, i16 -1
  %v1 = extractelement <2 x i16> %a, i16 0
  %v2 = add i16 %v0, %v1
  ret i16 %v2
}
