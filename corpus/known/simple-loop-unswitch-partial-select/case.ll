; RUN: opt -S '-passes=simple-loop-unswitch<nontrivial>' %s
define void @f(i8 %a, i1 %b, i1 %c) {
entry:
  br label %bb1

bb1:
  %v0 = icmp eq i8 %a, %a
  %v1 = select i1 %b, i1 %v0, i1 false
  %v2 = select i1 %v1, i8 %a, i8 %a
  br i1 %c, label %bb1, label %bb2

bb2:
  call void @observe.void.i8(i8 %v2)
  ret void
}

declare void @observe.void.i8(i8)
