; RUN: opt -S -passes=indvars %s
define i16 @previous_sign(i16 %seed) {
top:
  br label %head
head:
  %k = phi i16 [ 0, %top ], [ %k1, %step ]
  %before = phi i16 [ 0, %top ], [ %now, %step ]
  %hits = phi i16 [ 0, %top ], [ %hits1, %step ]
  %spread = mul i16 %k, -1
  %now = xor i16 %seed, %spread
  %pos = icmp sgt i16 %now, 0
  br i1 %pos, label %look, label %step
look:
  %was_neg = icmp slt i16 %before, 0
  %bit = zext i1 %was_neg to i16
  br label %step
step:
  %gain = phi i16 [ %bit, %look ], [ 0, %head ]
  %hits1 = add i16 %hits, %gain
  %k1 = add nuw nsw i16 %k, 1
  %go = icmp ult i16 %k1, 5
  br i1 %go, label %head, label %done
done:
  ret i16 %hits1
}
