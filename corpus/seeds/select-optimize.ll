; Selects that are worth a branch.

define i32 @rarely_divided(i32 %a, i32 %b) {
  %rare = icmp eq i32 %a, 7
  %d = or i32 %b, 1
  %q = udiv i32 %a, %d
  %out = select i1 %rare, i32 %q, i32 %b, !prof !0
  ret i32 %out
}

define i8 @ordered_pair(i8 %a, i8 %b) {
  %next = add nsw i8 %a, 1
  %less = icmp slt i8 %next, %b
  %low = select i1 %less, i8 %a, i8 %b, !prof !0
  %high = select i1 %less, i8 %b, i8 %low, !prof !0
  %out = sub i8 %high, %low
  ret i8 %out
}

define i64 @marked(i64 %a, i64 %b) {
  %above = icmp ugt i64 %a, %b
  %pick = select i1 %above, i64 %a, i64 %b, !prof !0
  %bit = zext i1 %above to i64
  %count = add i64 %pick, %bit
  ret i64 %count
}

!0 = !{!"branch_weights", i32 1, i32 2000}
