; Loops whose trip counts can be worked out.

define i8 @bit_length(i8 %x) {
entry:
  br label %loop
loop:
  %rest = phi i8 [ %x, %entry ], [ %less, %loop ]
  %n = phi i8 [ 0, %entry ], [ %n.next, %loop ]
  %less = lshr i8 %rest, 1
  %n.next = add i8 %n, 1
  %more = icmp ne i8 %less, 0
  br i1 %more, label %loop, label %done
done:
  ret i8 %n.next
}

define i6 @guarded_stride(i6 %from, i6 %to) {
entry:
  %any = icmp slt i6 %from, %to
  br i1 %any, label %loop, label %done
loop:
  %i = phi i6 [ %from, %entry ], [ %i.next, %loop ]
  %i.next = add nsw i6 %i, 3
  %more = icmp slt i6 %i.next, %to
  br i1 %more, label %loop, label %done
done:
  %last = phi i6 [ 0, %entry ], [ %i, %loop ]
  ret i6 %last
}

define i8 @first_of_two(i8 %key) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 20, %entry ], [ %i.next, %latch ]
  %found = icmp eq i8 %i, %key
  br i1 %found, label %done, label %latch
latch:
  %i.next = add i8 %i, -2
  %more = icmp ugt i8 %i.next, 3
  br i1 %more, label %loop, label %done
done:
  ret i8 %i
}

define i8 @triangle(i3 %n) {
entry:
  %rows = zext i3 %n to i8
  br label %outer
outer:
  %i = phi i8 [ 0, %entry ], [ %i.next, %next ]
  %total = phi i8 [ 0, %entry ], [ %sum.next, %next ]
  br label %inner
inner:
  %j = phi i8 [ 0, %outer ], [ %j.next, %inner ]
  %sum = phi i8 [ %total, %outer ], [ %sum.next, %inner ]
  %sum.next = add i8 %sum, %j
  %j.next = add nuw i8 %j, 1
  %along = icmp ule i8 %j.next, %i
  br i1 %along, label %inner, label %next
next:
  %i.next = add nuw nsw i8 %i, 1
  %down = icmp ult i8 %i.next, %rows
  br i1 %down, label %outer, label %done
done:
  ret i8 %sum.next
}
