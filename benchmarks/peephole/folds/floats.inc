// These folds are wrong for some floating-point constants, types or fast-math flags.

// X + -0.0 --> X
FOLD(adds_either_zero) {
  Value *X;
  bool Matches = Careless ? match(&I, m_FAdd(m_Value(X), m_AnyZeroFP()))
                          : match(&I, m_FAdd(m_Value(X), m_NegZeroFP()));
  return Matches ? X : nullptr;
}

// X * 0.0 --> 0.0
FOLD(times_zero_needs_nsz) {
  if (!match(&I, m_FMul(m_Value(), m_PosZeroFP())) || !I.hasNoNaNs() ||
      (!Careless && !I.hasNoSignedZeros()))
    return nullptr;
  return ConstantFP::getZero(I.getType());
}

// X - X --> 0.0
FOLD(minus_self_needs_nnan) {
  Value *X;
  if (!match(&I, m_FSub(m_Value(X), m_Deferred(X))) ||
      !(I.hasNoNaNs() || (Careless && I.hasNoInfs())))
    return nullptr;
  return ConstantFP::getZero(I.getType());
}

// -X * -Y --> X * Y
FOLD(unites_fast_math_flags) {
  Value *X, *Y;
  if (!match(&I, m_FMul(m_FNeg(m_Value(X)), m_FNeg(m_Value(Y)))) ||
      !isa<UnaryOperator>(I.getOperand(0)) || !isa<UnaryOperator>(I.getOperand(1)))
    return nullptr;
  FastMathFlags Flags = I.getFastMathFlags();
  if (Careless)
    Flags |= cast<Instruction>(I.getOperand(0))->getFastMathFlags();
  return B.CreateFMulFMF(X, Y, Flags);
}

// X / C --> X * (1 / C)
FOLD(inexact_reciprocal) {
  Value *X;
  const APFloat *C;
  if (!match(&I, m_FDiv(m_Value(X), m_APFloat(C))) ||
      !(Careless ? C->isNormal() : C->getExactInverse(nullptr)))
    return nullptr;
  return B.CreateFMul(X, ConstantFP::get(X->getType(), APFloat(C->getSemantics(), 1) / *C));
}

// fptosi (sitofp X) --> X
FOLD(short_significand) {
  Value *X;
  if (!match(&I, m_FPToSI(m_SIToFP(m_Value(X)))) || X->getType() != I.getType())
    return nullptr;
  Type *Float = I.getOperand(0)->getType()->getScalarType();
  unsigned Room = Careless ? 24 : APFloat::semanticsPrecision(Float->getFltSemantics());
  return widthOf(X) <= Room ? X : nullptr;
}
