; RUN: opt -S -passes=indvars %s
define i8 @same_sum(i8 %laps) {
top:
  br label %head
head:
  %k = phi i8 [ 0, %top ], [ %k1, %head ]
  %acc = phi i8 [ 0, %top ], [ %acc1, %head ]
  %strict = add nsw i8 %k, 120
  %loose = add i8 %k, 120
  %term = select i1 false, i8 %strict, i8 %loose
  %acc1 = xor i8 %acc, %term
  %k1 = add i8 %k, 1
  %stop = icmp eq i8 %k1, %laps
  br i1 %stop, label %done, label %head
done:
  ret i8 %acc1
}
