; Bodies long enough to outline. Each is mutated beside a copy of itself.

define i8 @polynomial(i8 %x, i8 %y) {
  %a = mul i8 %x, %x
  %b = mul i8 %a, 3
  %c = add i8 %b, %y
  %d = xor i8 %c, %x
  %e = mul i8 %d, %y
  %f = sub i8 %e, %a
  %g = lshr i8 %f, 1
  %h = add i8 %g, %c
  ret i8 %h
}

define i16 @two_ways(i16 %x, i16 %y) {
entry:
  %sum = add i16 %x, %y
  %diff = sub i16 %x, %y
  %less = icmp ult i16 %sum, %diff
  br i1 %less, label %left, label %right
left:
  %l = mul i16 %sum, 5
  br label %join
right:
  %r = xor i16 %diff, %y
  br label %join
join:
  %first = phi i16 [ %l, %left ], [ %r, %right ]
  %second = phi i16 [ %diff, %left ], [ %sum, %right ]
  %out = sub i16 %first, %second
  ret i16 %out
}
