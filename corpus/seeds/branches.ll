; Branches that say something about later code.

define i8 @chained_bounds(i4 %i, i4 %j, i4 %n) {
entry:
  %first = icmp ult i4 %i, %j
  %second = icmp ule i4 %j, %n
  %both = select i1 %first, i1 %second, i1 false
  br i1 %both, label %inside, label %outside
inside:
  %next = add nuw i4 %i, 1
  %fits = icmp ule i4 %next, %n
  %out = select i1 %fits, i8 1, i8 2
  ret i8 %out
outside:
  ret i8 0
}

define i16 @dense_switch(i8 %x) {
entry:
  switch i8 %x, label %done [
    i8 -1, label %a
    i8 0, label %b
    i8 1, label %c
    i8 2, label %a
    i8 4, label %c
  ]
a:
  br label %done
b:
  br label %done
c:
  br label %done
done:
  %out = phi i16 [ 9, %entry ], [ 100, %a ], [ -3, %b ], [ 41, %c ]
  ret i16 %out
}

define i8 @partly_redundant(i8 %x, i3 %y, i1 %c) {
entry:
  %wide = zext i3 %y to i8
  br i1 %c, label %early, label %join
early:
  %once = add nsw i8 %x, %wide
  %positive = icmp sgt i8 %once, 0
  br label %join
join:
  %known = phi i1 [ %positive, %early ], [ true, %entry ]
  %twice = add i8 %x, %wide
  br i1 %known, label %yes, label %no
yes:
  %third = sdiv i8 %twice, 3
  ret i8 %third
no:
  ret i8 %twice
}
