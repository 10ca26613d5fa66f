; RUN: opt -S -passes=indvars %s
define i8 @f(i8 %a) {
entry:
  br label %loop

loop:
  %i = phi i8 [ 0, %entry ], [ %i.next, %loop ]
  %j = phi i8 [ %a, %entry ], [ %j.next, %loop ]
  %n = phi i8 [ 0, %entry ], [ %n.next, %loop ]
  %i.next = add nuw i8 %i, 4
  %j.next = add nsw i8 %j, -2
  %n.next = add i8 %n, 1
  %again = icmp ult i8 %i, %j
  br i1 %again, label %loop, label %done

done:
  ret i8 %n
}
