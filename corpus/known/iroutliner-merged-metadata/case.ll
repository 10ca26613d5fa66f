; RUN: opt -S -passes=iroutliner -ir-outlining-no-cost %s
define i8 @f(ptr %a, i8 %b) {
entry:
  %v0 = load i8, ptr %a, align 1, !range !0
  %v1 = sub i8 %v0, %b
  ret i8 %v1
}

define i8 @f1(ptr %a, i8 %b) {
entry:
  %v0 = load i8, ptr %a, align 1
  %v1 = sub i8 %v0, %b
  ret i8 %v1
}

!0 = !{i8 0, i8 2}
