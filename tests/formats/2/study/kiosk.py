def kiosk(env, staff=2, price=1.0):
    env.cost.charge(price * staff + 9 / staff)
    env.emit("opened", day="Monday")
