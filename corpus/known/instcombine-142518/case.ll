; RUN: opt -S '-passes=instcombine<no-verify-fixpoint>' %s
define i8 @flag_walk(i8 %v, i1 %later) "instcombine-no-verify-fixpoint" {
top:
  %cell = alloca i8
  %sink = alloca i8
  %low = icmp slt i8 %v, -3
  br label %again
again:
  %state = phi i1 [ %low, %top ], [ %later, %again ]
  %inv = xor i1 %state, true
  %any = or i1 %low, %inv
  %none = xor i1 %any, true
  %byte = zext i1 %none to i8
  store volatile i8 %byte, ptr %sink
  store i8 1, ptr %cell
  %seen = load i8, ptr %cell
  %more = icmp eq i8 %seen, 0
  br i1 %more, label %again, label %done
done:
  %none2 = xor i1 %any, true
  %out = zext i1 %none2 to i8
  ret i8 %out
}
