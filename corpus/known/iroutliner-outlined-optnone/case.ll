; RUN: opt -S -passes=iroutliner -ir-outlining-no-cost -opaque-pointers %s
define i8 @f(i8 %a, i8 %b) #0 {
entry:
  %v0 = add i8 %a, %b
  %v1 = mul i8 %v0, %b
  ret i8 %v1
}

define i8 @f1(i8 %a, i8 %b) {
entry:
  %v0 = add i8 %a, %b
  %v1 = mul i8 %v0, %b
  ret i8 %v1
}

attributes #0 = { noinline optnone }
