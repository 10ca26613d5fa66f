; RUN: opt -S -slp-threshold=-20 -passes=slp-vectorizer %s
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define void @f(ptr %a, i8 %b, i8 %c, i8 %d, i8 %e, i8 %f, i8 %g, i8 %h, i8 %i, i8 %j, i8 %k, i8 %l, i64 %m, i64 %n, i64 %o, ptr %p, ptr %q, ptr %r, ptr %s) #0 {
entry:
  %v0 = load i8, ptr %a, align 1
  %v1 = zext i8 %b to i64
  %v2 = zext i8 %c to i32
  %v3 = zext i8 %d to i32
  %v4 = zext i8 %e to i32
  %v5 = zext i8 %f to i32
  %v6 = udiv i32 %v2, -1048576
  %v7 = sdiv i32 %v3, 25
  %v8 = udiv i32 %v4, 2147483647
  %v9 = sdiv i32 %v5, 1
  %v10 = zext i32 %v6 to i64
  %v11 = zext i32 %v7 to i64
  %v12 = zext nneg i32 %v8 to i64
  %v13 = zext i32 %v9 to i64
  %v14 = icmp eq i64 %v10, 1
  %v15 = icmp eq i64 %v11, 1
  %v16 = icmp eq i64 %v12, 1
  %v17 = icmp eq i64 %v13, 1
  %v18 = select i1 %v14, i8 %b, i8 %g
  %v19 = select i1 %v15, i8 %v0, i8 %h
  %v20 = select i1 %v16, i8 %i, i8 %j
  %v21 = select i1 %v17, i8 %k, i8 %l
  %v22 = sext i8 %v18 to i64
  %v23 = sext i8 %v19 to i64
  %v24 = sext i8 %v20 to i64
  %v25 = sext i8 %v21 to i64
  %v26 = xor i64 %v1, %v22
  %v27 = xor i64 %m, %v23
  %v28 = xor i64 %n, %v24
  %v29 = xor i64 %o, %v25
  %v30 = trunc i64 %v26 to i32
  %v31 = trunc i64 %v27 to i32
  %v32 = trunc i64 %v28 to i32
  %v33 = trunc nuw i64 %v29 to i32
  store i32 %v30, ptr %p, align 4
  store i32 %v31, ptr %q, align 4
  store i32 %v32, ptr %r, align 4
  store i32 %v33, ptr %s, align 4
  ret void
}

attributes #0 = { optsize }
