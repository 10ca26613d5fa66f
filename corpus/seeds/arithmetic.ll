; Straight-line code of the kind that peephole passes rewrite.

define i8 @saturated_sum(i8 %a, i8 %b) {
  %x = sext i8 %a to i16
  %y = sext i8 %b to i16
  %sum = add nsw i16 %x, %y
  %floor = call i16 @llvm.smax.i16(i16 %sum, i16 -128)
  %clamped = call i16 @llvm.smin.i16(i16 %floor, i16 127)
  %out = trunc i16 %clamped to i8
  ret i8 %out
}

define i32 @next_power_of_two(i32 %x) {
  %less = add i32 %x, -1
  %zeros = call i32 @llvm.ctlz.i32(i32 %less, i1 false)
  %bits = sub i32 32, %zeros
  %power = shl i32 1, %bits
  %several = icmp ugt i32 %x, 1
  %out = select i1 %several, i32 %power, i32 1
  ret i32 %out
}

define i1 @product_overflows(i8 %a, i8 %b) {
  %x = zext i8 %a to i16
  %y = zext i8 %b to i16
  %product = mul nuw i16 %x, %y
  %out = icmp ugt i16 %product, 255
  ret i1 %out
}

define i16 @swapped_bytes(i16 %x) {
  %low = and i16 %x, 255
  %up = shl nuw i16 %low, 8
  %down = lshr i16 %x, 8
  %out = or disjoint i16 %up, %down
  ret i16 %out
}

define i8 @positive_remainder(i8 %x) {
  %r = srem i8 %x, 8
  %negative = icmp slt i8 %r, 0
  %fixed = add nsw i8 %r, 8
  %out = select i1 %negative, i8 %fixed, i8 %r
  ret i8 %out
}

define i8 @reduced_lanes(i8 %a, i8 %b) {
  %one = insertelement <4 x i8> <i8 1, i8 2, i8 4, i8 8>, i8 %a, i64 0
  %two = insertelement <4 x i8> %one, i8 %b, i64 2
  %turned = shufflevector <4 x i8> %two, <4 x i8> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %scaled = shl <4 x i8> %turned, splat (i8 1)
  %less = icmp ult <4 x i8> %scaled, %two
  %either = select <4 x i1> %less, <4 x i8> %scaled, <4 x i8> %two
  %out = call i8 @llvm.vector.reduce.add.v4i8(<4 x i8> %either)
  ret i8 %out
}
