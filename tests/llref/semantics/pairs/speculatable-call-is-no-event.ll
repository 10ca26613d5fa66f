; expect: holds
; A speculatable function has no effect, so its argument only matters where its result does.
declare i8 @r(i8) speculatable
define i8 @src(i8 %x) {
  %zero = icmp eq i8 %x, 0
  %v = call i8 @r(i8 %x)
  %s = select i1 %zero, i8 %v, i8 1
  ret i8 %s
}
define i8 @tgt(i8 %x) {
  %zero = icmp eq i8 %x, 0
  %v = call i8 @r(i8 0)
  %s = select i1 %zero, i8 %v, i8 1
  ret i8 %s
}
