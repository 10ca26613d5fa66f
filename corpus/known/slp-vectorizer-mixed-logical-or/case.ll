; RUN: opt -S -passes=slp-vectorizer %s
define i1 @f(i1 %a, i1 %b) {
entry:
  %v0 = or i1 %a, %a
  %v1 = select i1 %b, i1 true, i1 %b
  %v2 = select i1 %v0, i1 true, i1 %v1
  ret i1 %v2
}
