; RUN: opt -S -slp-vectorize-non-power-of-2 -passes=slp-vectorizer %s
define i8 @f(ptr %a, i8 %b, i8 %c) {
entry:
  %v0 = load i8, ptr %a, align 8
  %v1 = sub i8 %v0, %b
  %v2 = sub i8 %b, %b
  %v3 = icmp ult i8 %c, %v1
  %v4 = select i1 %v3, i8 %c, i8 %v1
  %v5 = icmp ult i8 %b, %v2
  %v6 = select i1 %v5, i8 %b, i8 %v2
  %v7 = icmp ult i8 %c, %v0
  %v8 = select i1 %v7, i8 %c, i8 %v0
  %v9 = icmp ult i8 %v2, %v4
  %v10 = select i1 %v9, i8 %v2, i8 %v4
  %v11 = icmp ult i8 %v6, %v8
  %v12 = select i1 %v11, i8 %v6, i8 %v8
  %v13 = icmp ult i8 %v10, %v12
  %v14 = select i1 %v13, i8 %v10, i8 %v12
  ret i8 %v14
}
