; RUN: opt -S -slp-threshold=-99999 -passes=slp-vectorizer %s
define i8 @f(i8 %a) {
entry:
  %v0 = add i8 %a, 0
  %v1 = and i8 %a, %a
  %v2 = add i8 %v0, %v1
  ret i8 %v2
}
