// These folds mishandle the alignment, volatility or metadata of an access.

// C ? load P : load Q --> load (C ? P : Q)
FOLD(takes_first_alignment) {
  if (!isa<SelectInst>(I) || I.getOperand(0)->getType()->isVectorTy())
    return nullptr;
  auto *P = dyn_cast<LoadInst>(I.getOperand(1)), *Q = dyn_cast<LoadInst>(I.getOperand(2));
  if (!P || !Q || P->getNextNode() != Q || Q->getNextNode() != &I || !P->isSimple() ||
      !Q->isSimple() || P->getPointerOperandType() != Q->getPointerOperandType())
    return nullptr;
  Value *Condition = B.CreateFreeze(I.getOperand(0));
  Value *Chosen = B.CreateSelect(Condition, P->getPointerOperand(), Q->getPointerOperand());
  Align Alignment = Careless ? P->getAlign() : std::min(P->getAlign(), Q->getAlign());
  return B.CreateAlignedLoad(I.getType(), Chosen, Alignment);
}

// store X, P; load P --> X
FOLD(forwards_to_volatile) {
  auto *Load = dyn_cast<LoadInst>(&I);
  auto *Store = dyn_cast_or_null<StoreInst>(I.getPrevNode());
  if (!Load || !Store || Store->getPointerOperand() != Load->getPointerOperand() ||
      Store->getValueOperand()->getType() != I.getType() || (!Careless && !Load->isSimple()))
    return nullptr;
  return Store->getValueOperand();
}

// load P; load P --> the first load
FOLD(keeps_load_metadata) {
  auto *Second = dyn_cast<LoadInst>(&I), *First = dyn_cast_or_null<LoadInst>(I.getPrevNode());
  if (!First || !Second || !First->isSimple() || !First->isIdenticalTo(Second))
    return nullptr;
  if (!Careless)
    First->dropUnknownNonDebugMetadata();
  return First;
}
