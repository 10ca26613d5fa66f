; RUN: opt -S -passes=instcombine %s
define i8 @either_bit(i8 %bits, i8 %pos) {
top:
  %moved = lshr i8 %bits, %pos
  %far = and i8 %moved, 1
  %near = and i8 %bits, 1
  %clear = icmp eq i8 %near, 0
  %out = select i1 %clear, i8 %far, i8 1
  ret i8 %out
}
