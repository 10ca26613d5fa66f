; RUN: opt -S -passes=loop-unroll %s
define i8 @long_stride(i8 %bias) {
top:
  br label %head
head:
  %pos = phi i8 [ 126, %top ], [ %pos1, %head ]
  %laps = phi i8 [ %bias, %top ], [ %laps1, %head ]
  %pos1 = add nsw i8 %pos, -127
  %laps1 = add i8 %laps, 1
  %go = icmp sgt i8 %pos, -20
  br i1 %go, label %head, label %done
done:
  ret i8 %laps
}
