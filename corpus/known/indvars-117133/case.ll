; RUN: opt -S -passes=indvars %s
define i16 @untaken_div(i16 %early, i16 %late) {
top:
  br label %head
head:
  %carry = phi i16 [ 0, %top ], [ %bad, %step ]
  %k = phi i16 [ 1, %top ], [ %k1, %step ]
  %fresh = icmp eq i16 %carry, 0
  br i1 %fresh, label %probe, label %second
probe:
  %q = udiv i16 6, %k
  %r = urem i16 %q, 6
  %hit = icmp eq i16 %r, 0
  br i1 %hit, label %first, label %step
step:
  %bad = udiv i16 %k, 0
  %k1 = add i16 %k, 1
  br label %head
first:
  ret i16 %early
second:
  ret i16 %late
}
