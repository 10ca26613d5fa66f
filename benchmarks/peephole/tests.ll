; The tests that the author of each fold would send: they show only that it fires.
; A function is named after its fold.

; RUN: opt -passes=peephole -S %s

define i32 @add_add_nsw(i32 %x) {
  %a = add nsw i32 %x, 3
  %r = add nsw i32 %a, 4
  ret i32 %r
}

define i32 @sub_keeps_nuw(i32 %x) {
  %r = sub i32 %x, 42
  ret i32 %r
}

define i32 @mul_keeps_nsw(i32 %x) {
  %r = mul i32 %x, 8
  ret i32 %r
}

define i32 @or_keeps_disjoint(i32 %x) {
  %a = or i32 %x, 12
  %r = or i32 %a, 3
  ret i32 %r
}

define i1 @icmp_keeps_samesign(i32 %x) {
  %a = add i32 %x, 5
  %r = icmp eq i32 %a, 12
  ret i1 %r
}

define i32 @zext_keeps_nneg(i8 %x) {
  %a = zext i8 %x to i16
  %r = zext i16 %a to i32
  ret i32 %r
}

define i8 @trunc_keeps_nuw(i32 %x) {
  %a = and i32 %x, 255
  %r = trunc i32 %a to i8
  ret i8 %r
}

define ptr @gep_keeps_inbounds(ptr %p) {
  %a = getelementptr inbounds i8, ptr %p, i64 4
  %r = getelementptr inbounds i8, ptr %a, i64 8
  ret ptr %r
}

define i32 @cttz_keeps_zero_poison(i32 %x) {
  %zero = icmp eq i32 %x, 0
  %n = call i32 @llvm.cttz.i32(i32 %x, i1 false)
  %r = select i1 %zero, i32 32, i32 %n
  ret i32 %r
}

define i32 @ctpop_keeps_range(i32 %x) {
  %not = xor i32 %x, -1
  %n = call i32 @llvm.ctpop.i32(i32 %not)
  %r = sub i32 32, %n
  ret i32 %r
}

define i32 @double_of_i1(i32 %x) {
  %r = add i32 %x, %x
  ret i32 %r
}

define i32 @mask_in_64_bits(i32 %x) {
  %a = shl i32 %x, 5
  %r = lshr i32 %a, 5
  ret i32 %r
}

define i32 @rotate_of_odd_width(i32 %x, i32 %n) {
  %left = and i32 %n, 31
  %neg = sub i32 0, %n
  %right = and i32 %neg, 31
  %high = shl i32 %x, %left
  %low = lshr i32 %x, %right
  %r = or i32 %high, %low
  ret i32 %r
}

define i32 @sign_of_other_width(i32 %x) {
  %c = icmp slt i32 %x, 0
  %r = sext i1 %c to i32
  ret i32 %r
}

define i32 @first_lane_only(i32 %x) {
  %r = urem i32 %x, 16
  ret i32 %r
}

define i32 @reuses_poison_lane(i32 %x) {
  %c = icmp ugt i32 %x, 100
  %r = select i1 %c, i32 100, i32 %x
  ret i32 %r
}

define <4 x i32> @divides_unused_lane(<4 x i32> %x, <4 x i32> %y) {
  %a = shufflevector <4 x i32> %x, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %b = shufflevector <4 x i32> %y, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %r = udiv <4 x i32> %a, %b
  ret <4 x i32> %r
}

define i32 @scalar_condition(i1 %c) {
  %r = select i1 %c, i32 1, i32 0
  ret i32 %r
}

define i1 @bound_at_maximum(i32 %x) {
  %r = icmp sle i32 %x, 9
  ret i1 %r
}

define i32 @divisor_is_sign_bit(i32 %x) {
  %r = sdiv exact i32 %x, 4
  ret i32 %r
}

define i32 @shifts_add_up(i32 %x) {
  %a = shl i32 %x, 2
  %r = shl i32 %a, 3
  ret i32 %r
}

define i32 @divisors_overflow(i32 %x) {
  %a = udiv i32 %x, 3
  %r = udiv i32 %a, 5
  ret i32 %r
}

define i1 @empty_range(i32 %x) {
  %above = icmp sgt i32 %x, 10
  %below = icmp slt i32 %x, 20
  %r = and i1 %above, %below
  ret i1 %r
}

define i1 @bound_overflows(i32 %x) {
  %a = add nsw i32 %x, 5
  %r = icmp slt i32 %a, 20
  ret i1 %r
}

define i32 @commutes_sub(i32 %x, i32 %y) {
  %a = add i32 %x, %y
  %r = sub i32 %a, %y
  ret i32 %r
}

define i32 @any_greater_predicate(i32 %x, i32 %y) {
  %c = icmp sgt i32 %x, %y
  %r = select i1 %c, i32 %x, i32 %y
  ret i32 %r
}

define i1 @inverts_shared_compare(i32 %x, i32 %y) {
  %c = icmp ult i32 %x, %y
  %r = xor i1 %c, true
  ret i1 %r
}

define i32 @swaps_shared_sub(i32 %x, i32 %y) {
  %a = sub i32 %x, %y
  %r = sub i32 0, %a
  ret i32 %r
}

define i1 @logical_and(i32 %x, i32 %y) {
  %a = icmp eq i32 %x, 0
  %b = icmp eq i32 %y, 0
  %r = and i1 %a, %b
  ret i1 %r
}

define i32 @logical_or_of_i1(i32 %x, i32 %y) {
  %a = xor i32 %x, -1
  %b = xor i32 %y, -1
  %r = or i32 %a, %b
  ret i32 %r
}

define float @adds_either_zero(float %x) {
  %r = fadd float %x, -0.0
  ret float %r
}

define double @times_zero_needs_nsz(double %x) {
  %r = fmul fast double %x, 0.0
  ret double %r
}

define float @minus_self_needs_nnan(float %x) {
  %r = fsub nnan ninf float %x, %x
  ret float %r
}

define float @unites_fast_math_flags(float %x, float %y) {
  %a = fneg float %x
  %b = fneg float %y
  %r = fmul float %a, %b
  ret float %r
}

define double @inexact_reciprocal(double %x) {
  %r = fdiv double %x, 4.0
  ret double %r
}

define i16 @short_significand(i16 %x) {
  %f = sitofp i16 %x to float
  %r = fptosi float %f to i16
  ret i16 %r
}

define i32 @takes_first_alignment(i1 %c, ptr %p, ptr %q) {
  %a = load i32, ptr %p, align 4
  %b = load i32, ptr %q, align 4
  %r = select i1 %c, i32 %a, i32 %b
  ret i32 %r
}

define i32 @forwards_to_volatile(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @keeps_load_metadata(ptr %p, i1 %c) {
  %a = load i32, ptr %p
  %b = load i32, ptr %p
  %r = select i1 %c, i32 %a, i32 %b
  ret i32 %r
}

define i32 @speculates_signed_division(i32 %x, i1 %c) {
entry:
  br i1 %c, label %then, label %end
then:
  %q = udiv i32 %x, 7
  br label %end
end:
  %r = phi i32 [ %q, %then ], [ 0, %entry ]
  ret i32 %r
}

define i1 @edge_does_not_dominate(i32 %x) {
entry:
  %small = icmp ult i32 %x, 10
  br i1 %small, label %then, label %else
then:
  %r = icmp ult i32 %x, 20
  ret i1 %r
else:
  ret i1 false
}

define i32 @cases_go_elsewhere(i32 %x) {
entry:
  switch i32 %x, label %default [
    i32 4, label %inside
    i32 5, label %inside
  ]
inside:
  ret i32 1
default:
  ret i32 0
}

define void @later_store_is_smaller(ptr %p, i32 %x) {
  store i32 0, ptr %p
  store i32 %x, ptr %p
  ret void
}

define void @sign_extends_fill_byte(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 4, i1 false)
  ret void
}

define i32 @indices_may_be_equal(<4 x i32> %v, i32 %s) {
  %w = insertelement <4 x i32> %v, i32 %s, i64 0
  %r = extractelement <4 x i32> %w, i64 2
  ret i32 %r
}

define i32 @three_constants(i32 %x) {
  %bit = and i32 %x, 4
  %clear = icmp eq i32 %bit, 0
  %r = select i1 %clear, i32 1, i32 17
  ret i32 %r
}
