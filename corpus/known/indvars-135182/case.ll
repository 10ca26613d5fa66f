; RUN: opt -S -passes=indvars %s
target datalayout = "n8:16:32:64"
define i32 @double_narrow(i32 %bias) {
top:
  br label %head
head:
  %k = phi i8 [ -9, %top ], [ %k1, %head ]
  %a = sext i8 %k to i16
  %b = sext i8 %k to i16
  %twice = add i16 %a, %b
  %wide = zext i16 %twice to i32
  %out = xor i32 %wide, %bias
  %k1 = add i8 %k, 1
  br i1 false, label %head, label %done
done:
  ret i32 %out
}
