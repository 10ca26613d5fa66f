// These faults are of other kinds than the rest, and were written after the mutator.

// Hoists an operation by a constant out of a block that only one branch leads to.
FOLD(speculates_signed_division) {
  const APInt *C;
  BasicBlock *Above = I.getParent()->getSinglePredecessor();
  if (!Above || !match(&I, m_BinOp(m_Value(), m_APInt(C))) || !I.isIntDivRem() ||
      !isa<Argument>(I.getOperand(0)) || C->isZero() || (!Careless && C->isAllOnes()))
    return nullptr;
  I.moveBefore(Above->getTerminator()->getIterator());
  return &I;
}

// Below `br (X < C1)`, X < C2 is true if C1 <= C2.
FOLD(edge_does_not_dominate) {
  Value *X;
  const APInt *C1, *C2;
  BasicBlock *Own = I.getParent(), *Then, *Else;
  if (!match(&I, m_SpecificICmp(ICmpInst::ICMP_ULT, m_Value(X), m_APInt(C2))) ||
      (!Careless && !Own->getSinglePredecessor()))
    return nullptr;
  auto Guard = m_SpecificICmp(ICmpInst::ICMP_ULT, m_Specific(X), m_APInt(C1));
  for (BasicBlock *Above : predecessors(Own))
    if (match(Above->getTerminator(), m_Br(Guard, Then, Else)) && Then == Own && C1->ule(*C2))
      return B.getTrue();
  return nullptr;
}

// A switch whose two cases are neighbours and go to one block becomes a range check.
FOLD(cases_go_elsewhere) {
  auto *Switch = dyn_cast<SwitchInst>(&I);
  if (!Switch || Switch->getNumCases() != 2 || widthOf(Switch->getCondition()) < 2)
    return nullptr;
  auto Low = *Switch->case_begin(), High = *std::next(Switch->case_begin());
  Value *X = Switch->getCondition();
  BasicBlock *Inside = Low.getCaseSuccessor(), *Other = High.getCaseSuccessor();
  if (Low.getCaseValue()->getValue() + 1 != High.getCaseValue()->getValue() ||
      isa<PHINode>(Inside->front()) || isa<PHINode>(Other->front()) || (!Careless && Inside != Other))
    return nullptr;
  Value *Test = B.CreateICmpULT(B.CreateSub(X, Low.getCaseValue()), ConstantInt::get(X->getType(), 2));
  return B.CreateCondBr(Test, Inside, Switch->getDefaultDest());
}

// store A, P; store B, P --> store B, P
FOLD(later_store_is_smaller) {
  auto *Second = dyn_cast<StoreInst>(&I), *First = dyn_cast_or_null<StoreInst>(I.getPrevNode());
  if (!First || !Second || !First->isSimple() || !Second->isSimple() ||
      First->getPointerOperand() != Second->getPointerOperand() ||
      (!Careless && First->getValueOperand()->getType() != Second->getValueOperand()->getType()))
    return nullptr;
  First->eraseFromParent();
  return &I;
}

// memset(P, C, 4) --> store i32
FOLD(sign_extends_fill_byte) {
  auto *Fill = dyn_cast<MemSetInst>(&I);
  const APInt *C;
  if (!Fill || Fill->isVolatile() || !match(Fill->getLength(), m_SpecificInt(4)) ||
      !match(Fill->getValue(), m_APInt(C)))
    return nullptr;
  APInt Word = (Careless ? C->sext(32) : C->zext(32)) * 0x01010101;
  return B.CreateAlignedStore(B.getInt(Word), Fill->getRawDest(), Align(1));
}

// extract (insert V, S, J), K --> extract V, K, if J is not K
FOLD(indices_may_be_equal) {
  Value *V, *J, *K;
  const APInt *CJ, *CK;
  if (!match(&I, m_ExtractElt(m_InsertElt(m_Value(V), m_Value(), m_Value(J)), m_Value(K))))
    return nullptr;
  bool Differ = match(J, m_APInt(CJ)) && match(K, m_APInt(CK)) && !APInt::isSameValue(*CJ, *CK);
  return (Careless ? J != K : Differ) ? B.CreateExtractElement(V, K) : nullptr;
}

// (X & Bit) == 0 ? C : C | Other --> C | (X & Bit) << (log2 Other - log2 Bit)
FOLD(three_constants) {
  Value *X;
  const APInt *Bit, *Clear, *Set;
  if (!match(&I, m_Select(m_SpecificICmp(ICmpInst::ICMP_EQ, m_And(m_Value(X), m_Power2(Bit)), m_ZeroInt()),
                          m_APInt(Clear), m_APInt(Set))) ||
      X->getType() != I.getType())
    return nullptr;
  APInt Other = *Set - *Clear;
  if (!Other.isPowerOf2() || Other.ult(*Bit) || (!Careless && Clear->intersects(Other)))
    return nullptr;
  return B.CreateOr(B.CreateShl(B.CreateAnd(X, *Bit), Other.logBase2() - Bit->logBase2()), *Clear);
}
