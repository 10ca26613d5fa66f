; RUN: opt -S -passes=constraint-elimination %s
define i1 @far_offset(i64 %v) {
top:
  %ok = icmp sge i64 %v, 0
  br i1 %ok, label %shifted, label %bail
shifted:
  %s1 = add nsw i64 %v, -9223372036854775806
  %s2 = add nsw i64 %s1, -2
  %low = icmp sle i64 %s2, 0
  br i1 %low, label %ask, label %bail
ask:
  %out = icmp slt i64 %v, 0
  ret i1 %out
bail:
  ret i1 false
}
