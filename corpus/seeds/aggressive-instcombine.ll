; Wide arithmetic whose result is truncated.

define i8 @average(i8 %a, i8 %b) {
  %x = zext i8 %a to i32
  %y = zext i8 %b to i32
  %sum = add i32 %x, %y
  %up = add i32 %sum, 1
  %half = lshr i32 %up, 1
  %out = trunc i32 %half to i8
  ret i8 %out
}

define i16 @scaled_digit(i8 %a, i4 %b) {
  %x = zext i8 %a to i64
  %y = zext i4 %b to i64
  %base = or i64 %y, 1
  %q = udiv i64 %x, %base
  %r = urem i64 %q, 10
  %moved = shl i64 %r, %y
  %out = trunc i64 %moved to i16
  ret i16 %out
}

define i16 @signed_blend(i8 %a, i8 %b, i1 %c) {
  %x = sext i8 %a to i32
  %y = sext i8 %b to i32
  %quarter = ashr i32 %x, 2
  %product = mul i32 %y, 3
  %either = select i1 %c, i32 %quarter, i32 %product
  %mixed = xor i32 %either, %x
  %out = trunc i32 %mixed to i16
  ret i16 %out
}

define i8 @checksum(i8 %a, i3 %n) {
entry:
  %x = zext i8 %a to i32
  br label %loop
loop:
  %i = phi i3 [ 0, %entry ], [ %i.next, %loop ]
  %hash = phi i32 [ 7, %entry ], [ %hash.next, %loop ]
  %spread = mul i32 %hash, 31
  %hash.next = add i32 %spread, %x
  %i.next = add i3 %i, 1
  %more = icmp ult i3 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  %out = trunc i32 %hash.next to i8
  ret i8 %out
}
