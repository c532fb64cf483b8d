//! From the text of one `asm` statement to C++ that calls the device library. It knows nothing of files or macros.

mod forms;
mod registers;
mod steps;
mod syntax;
mod table;
mod values;

pub use self::registers::Registers;
pub use self::steps::Steps;

/// The word that stops a text from being translated: mostly an instruction, or else a register or a directive.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Untranslatable(pub String);

/// `operands` is how many the statement has. `registers` holds what earlier statements of its function left declared.
pub fn translate(text: &str, operands: usize, registers: &mut Registers) -> Result<Steps, Untranslatable> {
    Steps::write(&syntax::parse(text)?, operands, registers)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn code(text: &str) -> Result<String, String> {
        translate(text, 4, &mut Registers::default()).map(|steps| steps.code).map_err(|refusal| refusal.0)
    }

    #[test]
    fn an_instruction_becomes_a_call() {
        for (text, wanted) in [
            ("add.rn.ftz.f32 %0,%1,-1.5e0;", "kw_op[0] = kw_ptx_add<KW_RN, KW_FTZ, KW_F32>(kw_op[1], 0xbfc00000ull);"),
            ("mov.f64 %0, 0f3F800000; // one", "kw_op[0] = kw_ptx_mov<KW_F64>(0x3ff0000000000000ull);"),
            ("mov.u32 %0, %%tid.y;", "kw_op[0] = kw_ptx_mov<KW_U32>(kw_ptx_tid_y());"),
            ("ld.s8.weak %0, [%1+-010];", "kw_tie(kw_op[0]) = kw_ptx_ld<KW_S8>(kw_op[1] + - 8ll);"),
            ("cp.async.wait_group %3;", "kw_ptx_nothing<>();"),
            ("L%=: bra.uni L%=;", "kw_label_L:; goto kw_label_L;"),
        ] {
            assert_eq!(code(text).as_deref(), Ok(wanted));
        }
    }

    #[test]
    fn what_is_not_in_the_table_is_named() {
        for (text, word) in [
            ("add.s32 %0, %1, 1; wgmma.fence.sync.aligned;", "wgmma.fence.sync.aligned"),
            ("add.sat.u32 %0, %1, %2;", "add.sat.u32"),
            ("add.rn.rz.f32 %0, %1, %2;", "add.rn.rz.f32"),
            ("add.s32 %0, %1;", "add.s32"),
            ("add.s32 %0, %1, %4;", "%4"),
            ("add.s32 1, %1, %2;", "1"),
            ("add.s32 %0, %1, %2 +;", "+"),
            ("add.f32 %0, %1, 1;", "1"),
            ("mov.u32 %0, %%smid;", "%smid"),
            ("bar.sync 1, 64;", "bar.sync"),
            (".shared .b32 cell;", ".shared"),
            ("bra NOWHERE;", "NOWHERE"),
            ("{ .reg .b32 t; } mov.b32 %0, t;", "t"),
        ] {
            assert_eq!(code(text), Err(word.to_owned()), "{text}");
        }
    }

    #[test]
    fn a_statement_tells_what_it_shares_with_others() {
        let mut registers = Registers::default();
        let mut steps = |text| translate(text, 2, &mut registers).unwrap();
        let first = steps("{ .reg.pred %top; add.cc.u32 %0, %0, %1; addc.u32 %1, 0, 0;");
        assert!(first.writes_carry && !first.reads_earlier_carry && first.borrowed.is_empty());
        let second = steps("@%top add.cc.u32 %0, %0, 1; addc.u32 %1, 0, 0; }");
        assert!(second.reads_earlier_carry);
        assert_eq!(second.borrowed, first.declared);
    }
}
