; RUN: opt -S -passes=newgvn %s
define i16 @keep_low(i16 %v, i1 %early) {
top:
  %checked = shl nuw i16 %v, 8
  br i1 %early, label %a, label %b
a:
  ret i16 %checked
b:
  %plain = shl i16 %v, 8
  %out = lshr i16 %plain, 8
  ret i16 %out
}
