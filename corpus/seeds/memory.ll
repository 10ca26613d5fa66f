; Loads, stores and calls.

@total = global i32 5
@squares = private constant [8 x i8] c"\00\01\04\09\10\19$1"

define i16 @punned(i32 %x, i8 %y) {
  %cell = alloca i32
  store i32 %x, ptr %cell
  %second = getelementptr inbounds i8, ptr %cell, i64 1
  store i8 %y, ptr %second
  %out = load i16, ptr %cell
  ret i16 %out
}

define i1 @is_large_square(i3 %i) {
  %index = zext i3 %i to i64
  %cell = getelementptr inbounds [8 x i8], ptr @squares, i64 0, i64 %index
  %square = load i8, ptr %cell
  %out = icmp ugt i8 %square, 10
  ret i1 %out
}

define i8 @filled_then_copied(i8 %x, i2 %i) {
  %from = alloca [4 x i8]
  %to = alloca [4 x i8]
  call void @llvm.memset.p0.i64(ptr %from, i8 7, i64 4, i1 false)
  %last = getelementptr inbounds i8, ptr %from, i64 3
  store i8 %x, ptr %last
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 4, i1 false)
  %index = zext i2 %i to i64
  %cell = getelementptr inbounds i8, ptr %to, i64 %index
  %out = load i8, ptr %cell
  ret i8 %out
}

define i32 @accumulated(ptr align 4 dereferenceable(64) %values, i4 %n) {
entry:
  %count = zext i4 %n to i64
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %cell = getelementptr inbounds i32, ptr %values, i64 %i
  %value = load i32, ptr %cell
  %positive = icmp sgt i32 %value, 0
  br i1 %positive, label %add, label %latch
add:
  %old = load i32, ptr @total
  %new = call i32 @plus(i32 %old, i32 %value)
  store i32 %new, ptr @total
  br label %latch
latch:
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %count
  br i1 %more, label %loop, label %done
done:
  ret i32 %value
}

define internal i32 @plus(i32 %a, i32 %b) {
  %sum = add i32 %a, %b
  ret i32 %sum
}

define i8 @factorial(i3 %n) {
entry:
  %end = icmp eq i3 %n, 0
  br i1 %end, label %base, label %step
base:
  ret i8 1
step:
  %less = sub i3 %n, 1
  %rest = call i8 @factorial(i3 %less)
  %wide = zext i3 %n to i8
  %out = mul i8 %rest, %wide
  ret i8 %out
}
