; RUN: opt -S -passes=jump-threading %s
define i8 @late_select(i1 %way, i8 %v, i8 %alt) {
top:
  br i1 %way, label %join, label %test
test:
  %next = add nsw i8 %v, 1
  %pos = icmp sgt i8 %next, 0
  br label %join
join:
  %which = phi i1 [ false, %top ], [ %pos, %test ]
  %out = select i1 %which, i8 %v, i8 %alt
  ret i8 %out
}
