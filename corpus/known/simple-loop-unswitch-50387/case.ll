; RUN: opt -S '-passes=loop-mssa(simple-loop-unswitch<nontrivial>)' %s
define i8 @late_test(i8 %v, i1 %look) {
top:
  %next = add nsw i8 %v, 1
  %pos = icmp sgt i8 %next, 0
  br label %head
head:
  %k = phi i8 [ 0, %top ], [ %k1, %step ]
  %acc = phi i8 [ 1, %top ], [ %acc1, %step ]
  %far = icmp eq i8 %k, 9
  br i1 %far, label %test, label %step
test:
  br i1 %pos, label %bump, label %step
bump:
  %more = mul i8 %acc, 3
  br label %step
step:
  %acc1 = phi i8 [ %acc, %head ], [ %acc, %test ], [ %more, %bump ]
  %k1 = add i8 %k, 1
  %go = icmp ult i8 %k1, 3
  br i1 %go, label %head, label %done
done:
  ret i8 %acc1
}
