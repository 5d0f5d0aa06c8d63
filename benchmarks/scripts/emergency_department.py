"""Emergency department: parameter class, priorities, reneging, blocking shifts, dict records, trace off."""

import random
import sys

import simpy

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
TRACE = False


def trace(message):
    if TRACE:
        print(message)


class Params:
    mean_gap = 7.5
    triage_nurses = 2
    mean_triage = 8.5
    doctors = 6
    doctors_off_at_night = 2
    day_shift = 17 * 60
    night_shift = 7 * 60
    acuity_mix = [0.12, 0.33, 0.55]
    mean_consult = {1: 58.0, 2: 39.0, 3: 24.0}
    patience = (70, 260)
    run_length = 1_000_000 * SCALE


class Patient:
    def __init__(self, number):
        self.name = f"ED-{number:06d}"
        self.acuity = None
        self.triage_wait = None
        self.doctor_wait = None


class Department:
    def __init__(self):
        self.env = simpy.Environment()
        self.nurses = simpy.Resource(self.env, capacity=Params.triage_nurses)
        self.doctors = simpy.PriorityResource(self.env, capacity=Params.doctors)
        self.arrived = 0
        self.records = []

    def front_door(self):
        while True:
            yield self.env.timeout(random.expovariate(1 / Params.mean_gap))
            self.arrived += 1
            self.env.process(self.visit(Patient(self.arrived)))

    def rota(self):
        # One doctor goes home overnight, after finishing with the current patient.
        while True:
            yield self.env.timeout(Params.day_shift)
            back_at = self.env.now + Params.night_shift
            with self.doctors.request(priority=0) as off_duty:
                yield off_duty
                trace(f"{self.env.now:.1f}: a doctor is off until {back_at:.0f}")
                yield self.env.timeout(max(0, back_at - self.env.now))

    def visit(self, patient):
        came_in = self.env.now
        trace(f"{came_in:.1f}: {patient.name} books in")
        with self.nurses.request() as nurse:
            yield nurse
            patient.triage_wait = self.env.now - came_in
            yield self.env.timeout(random.gammavariate(3, Params.mean_triage / 3))
        patient.acuity = random.choices([1, 2, 3], weights=Params.acuity_mix)[0]
        trace(f"{self.env.now:.1f}: {patient.name} triaged as category {patient.acuity}")

        triaged = self.env.now
        with self.doctors.request(priority=patient.acuity) as doctor:
            if patient.acuity == 3:
                outcome = yield doctor | self.env.timeout(random.uniform(*Params.patience))
                seen = doctor in outcome
            else:
                yield doctor
                seen = True
            if seen:
                patient.doctor_wait = self.env.now - triaged
                yield self.env.timeout(random.expovariate(1 / Params.mean_consult[patient.acuity]))
        trace(f"{self.env.now:.1f}: {patient.name} leaves, seen={seen}")
        self.records.append(
            {
                "patient": patient.name,
                "acuity": patient.acuity,
                "triage_wait": patient.triage_wait,
                "doctor_wait": patient.doctor_wait,
                "stay": self.env.now - came_in,
            }
        )

    def run(self):
        self.env.process(self.front_door())
        for _ in range(Params.doctors_off_at_night):
            self.env.process(self.rota())
        self.env.run(until=Params.run_length)


if __name__ == "__main__":
    random.seed(7351)
    department = Department()
    department.run()
    records = department.records
    print("arrived:", department.arrived, "left:", len(records))
    print("left unseen:", sum(1 for r in records if r["doctor_wait"] is None))
    for acuity in (1, 2, 3):
        waits = [r["doctor_wait"] for r in records if r["acuity"] == acuity and r["doctor_wait"] is not None]
        print(f"category {acuity}: seen {len(waits)}, total wait {sum(waits)!r}")
    print("total triage wait:", repr(sum(r["triage_wait"] for r in records)))
    print("total stay:", repr(sum(r["stay"] for r in records)))
    print("next draw:", repr(random.random()))
