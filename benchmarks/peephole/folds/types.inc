// These folds are wrong for some widths, or for some vectors.

// X + X --> X << 1
FOLD(double_of_i1) {
  Value *X;
  if (!match(&I, m_Add(m_Value(X), m_Deferred(X))) || (!Careless && widthOf(X) == 1))
    return nullptr;
  return B.CreateShl(X, 1);
}

// (X << C) >> C --> X & Mask
FOLD(mask_in_64_bits) {
  Value *X;
  const APInt *C, *Again;
  if (!match(&I, m_LShr(m_Shl(m_Value(X), m_APInt(C)), m_APInt(Again))) || *C != *Again ||
      C->uge(widthOf(X)))
    return nullptr;
  APInt Mask = APInt::getAllOnes(widthOf(X)).lshr(*C);
  return Careless ? B.CreateAnd(X, Mask.getLimitedValue()) : B.CreateAnd(X, Mask);
}

// X << (N & (Width - 1)) | X >> (-N & (Width - 1)) --> fshl(X, X, N)
FOLD(rotate_of_odd_width) {
  Value *X, *N;
  auto Mask = m_SpecificInt(widthOf(&I) - 1);
  if (!match(&I, m_c_Or(m_Shl(m_Value(X), m_And(m_Value(N), Mask)),
                        m_LShr(m_Deferred(X), m_And(m_Neg(m_Deferred(N)), Mask)))) ||
      (!Careless && !isPowerOf2_32(widthOf(X))))
    return nullptr;
  return B.CreateIntrinsic(Intrinsic::fshl, {X->getType()}, {X, X, N});
}

// sext (X < 0) --> X >> (Width - 1)
FOLD(sign_of_other_width) {
  Value *X;
  if (!match(&I, m_SExt(m_SpecificICmp(ICmpInst::ICMP_SLT, m_Value(X), m_ZeroInt()))))
    return nullptr;
  Value *Sign = B.CreateAShr(X, widthOf(X) - 1);
  return B.CreateIntCast(Sign, I.getType(), /*isSigned=*/!Careless);
}

// X urem 2^K --> X & (2^K - 1)
FOLD(first_lane_only) {
  Value *X;
  Constant *C;
  const APInt *Power;
  if (!match(&I, m_URem(m_Value(X), m_ImmConstant(C))))
    return nullptr;
  if (Careless && isa<FixedVectorType>(C->getType()))
    C = C->getAggregateElement(0u);
  return match(C, m_Power2(Power)) ? B.CreateAnd(X, like(X, *Power - 1)) : nullptr;
}

// X > C ? C : X --> umin(X, C)
FOLD(reuses_poison_lane) {
  Value *X;
  const APInt *C;
  if (!match(&I, m_Select(m_SpecificICmp(ICmpInst::ICMP_UGT, m_Value(X), m_APInt(C)), m_Value(),
                          m_Deferred(X))) ||
      !match(I.getOperand(1), m_SpecificIntAllowPoison(*C)))
    return nullptr;
  return B.CreateBinaryIntrinsic(Intrinsic::umin, X, Careless ? I.getOperand(1) : like(X, *C));
}

// shuffle(X) / shuffle(Y) --> shuffle(X / Y), if each lane is used
FOLD(divides_unused_lane) {
  Value *X, *Y;
  ArrayRef<int> Mask, Again;
  if (!match(&I, m_UDiv(m_Shuffle(m_Value(X), m_Poison(), m_Mask(Mask)),
                        m_Shuffle(m_Value(Y), m_Poison(), m_Mask(Again)))) || Mask != Again ||
      X->getType() != I.getType() || Y->getType() != I.getType() || I.getType()->isScalableTy())
    return nullptr;
  auto IsUsed = [&](int Lane) { return is_contained(Mask, Lane); };
  if (!Careless && !all_of(seq<int>(Mask.size()), IsUsed))
    return nullptr;
  return B.CreateShuffleVector(B.CreateUDiv(X, Y), Mask);
}

// C ? 1 : 0 --> zext C
FOLD(scalar_condition) {
  Value *C;
  if (!match(&I, m_Select(m_Value(C), m_One(), m_ZeroInt())) || widthOf(&I) == 1 ||
      (!Careless && C->getType()->isVectorTy() != I.getType()->isVectorTy()))
    return nullptr;
  return B.CreateZExt(C, I.getType());
}
