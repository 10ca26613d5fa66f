; RUN: opt -S -passes=iroutliner -ir-outlining-no-cost %s
define i32 @f1(i32 %a, i32 %b, i1 %c) {
bb1:
  %x = add i32 %a, 2
  %y = mul i32 %b, %a
  br i1 %c, label %bb2, label %bb5
bb2:
  %z = mul i32 %x, %y
  br label %bb5
ph:
  %q = sub i32 %a, 4
  ret i32 %q
bb5:
  %p = phi i32 [%y, %bb1], [%x, %bb2]
  ret i32 %p
}
define i32 @f2(i32 %a, i32 %b, i1 %c) {
bb1:
  %x = add i32 %a, 2
  %y = mul i32 %b, %a
  br i1 %c, label %bb2, label %bb5
bb2:
  %z = mul i32 %x, %y
  br label %bb5
ph:
  %q = sub i32 %a, 4
  ret i32 %q
bb5:
  %p = phi i32 [%x, %bb1], [%y, %bb2]
  ret i32 %p
}
