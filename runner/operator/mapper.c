#include "operator/mapper.h"

#include "base/words.h"

static double attr_as_number(Arena *arena, const AttrDecl *decl, const Attr *attrs) {
    const Attr *attr = opspec_find(attrs, decl->name);
    if (!attr || !attr->text)
        return attr ? attr->reals[0] : NAN;
    Strings choices = strings_split(arena, decl->choices, " ");
    for (int i = 0; i < choices.count; i++)
        if (strcmp(choices.items[i], attr->text) == 0)
            return i;
    return NAN;
}

Mapper mapper_for(const Reference *reference, const Operator *op, const Attr *attrs,
                  const Tensor *a, const Tensor *b) {
    const Model *model = &reference->model;
    Mapper mapper = {op->map,
                     {.unit = model->unit,
                      .narrow = model->narrow,
                      .flush = model->flush,
                      .largest = model->largest,
                      .stage = model->declared.intermediates,
                      .stage_underflow = model->stage_underflow}};
    bool keeps_f16 = model->underflow > model->flush;
    mapper.setting.underflow = model->underflow + model->flush;
    mapper.setting.largest_kept = keeps_f16 ? dtype_info(OPSPEC_F16)->highest : model->largest;
    for (int i = 0; op->attrs && i < MAP_MAX_ATTRS && op->attrs[i].name; i++)
        mapper.setting.attr[i] = attr_as_number(reference->arena, &op->attrs[i], attrs);
    if (!(op->map->flags & MAP_EXACT)) {
        mapper.operand_error[0] = a ? model_operand_error(model, a->dtype) : 0;
        mapper.operand_error[1] = b ? model_operand_error(model, b->dtype) : 0;
        mapper.table = b ? 0 : model->declared.table;
        mapper.table_underflow = model_underflow_of(model, mapper.table);
    }
    return mapper;
}

void mapper_values(const Mapper *mapper, int64_t count, const double *a, const double *b, double *y,
                   double *error) {
    mapper->rule->values(&mapper->setting, count, a, b, y, error);
    for (int64_t i = 0; mapper->table > 0 && i < count; i++)
        error[i] += mapper->table * (fabs(y[i]) + error[i]) + mapper->table_underflow;
    for (int slot = 0; slot < 2; slot++) {
        if (mapper->operand_error[slot] == 0)
            continue;
        Estimate slope[TILE_SIZE];
        mapper->rule->slopes(&mapper->setting, count, a, b, slot, slope);
        for (int64_t i = 0; i < count; i++) {
            // NaN would pass anything. It comes from 0 or infinity, which every type holds, or from
            // the exponent of a negative base.
            double change = fabs(slope[i].value * (slot ? b : a)[i]);
            error[i] += isnan(change) ? 0 : mapper->operand_error[slot] * change;
        }
    }
}
