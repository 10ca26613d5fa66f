; RUN: opt -S -passes=loop-bound-split %s
define i16 @count_below(i16 %edge) {
top:
  br label %head
head:
  %k = phi i16 [ 0, %top ], [ %k1, %step ]
  %n = phi i16 [ 0, %top ], [ %n1, %step ]
  %low = icmp slt i16 %k, 5
  br i1 %low, label %yes, label %no
yes:
  %up = add i16 %n, 1
  br label %step
no:
  br label %step
step:
  %n1 = phi i16 [ %up, %yes ], [ %n, %no ]
  %k1 = add nsw i16 %k, 2
  %go = icmp slt i16 %k1, %edge
  br i1 %go, label %head, label %done
done:
  ret i16 %n1
}
